/** Set before the rest of the page loads, when it runs inside `<mountbus-chat>`. */
export const embedding = { isOn: false, token: /** @type {string | undefined} */ (undefined) };
