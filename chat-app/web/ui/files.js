/** @param {{ accept?: string, multiple?: boolean }} options @returns {Promise<File[]>} Empty if cancelled. */
export function pickFiles(options) {
  const input = Object.assign(document.createElement("input"), { type: "file", ...options });
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => resolve([...(input.files ?? [])]);
    input.click();
  });
}

const KEEP_URL_MS = 60_000;

/** @param {File} file */
export function download(file) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_URL_MS);
}
