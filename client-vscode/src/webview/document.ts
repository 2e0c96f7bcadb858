/** Where a page's own files are. */
interface Assets {
  /** The source of the extension's files, as a content security policy names it. */
  source: string;
  script: string;
  style: string;
}

/** The HTML of a page. Its policy admits our script, style sheet and icon font, and no image, frame or connection. */
export function pageDocument(assets: Assets): string {
  const nonce = crypto.randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${assets.source}`,
    `font-src ${assets.source}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lanehand</title>
<link rel="stylesheet" href="${assets.style}">
</head>
<body><div id="root"></div><script nonce="${nonce}" src="${assets.script}"></script></body>
</html>`;
}
