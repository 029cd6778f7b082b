import DOMPurify from "../vendor/dompurify.js";
import hljs from "../vendor/highlight.js";

/** Past this, highlighting would freeze the page for longer than it is worth. */
const MAX_CHARS = 200_000;

/**
 * The only markup that the page ever inserts, so it is cut down to spans with classes first.
 * @param {string} code @param {string} language
 */
export function highlight(code, language) {
  if (code.length > MAX_CHARS || !hljs.getLanguage(language)) return undefined;
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true });
  return DOMPurify.sanitize(value, { ALLOWED_TAGS: ["span"], ALLOWED_ATTR: ["class"] });
}
