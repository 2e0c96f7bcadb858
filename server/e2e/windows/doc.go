// Package windows tests what only Windows does. Its tests need node and npm on PATH; on Linux they run under Wine.
package windows
