package settings

// Testing says how the project's tests are run.
type Testing struct {
	Regimen string `toml:"regimen" oneof:"none minimal balanced thorough obsessive custom"`
}
