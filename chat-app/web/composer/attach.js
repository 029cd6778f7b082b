// Turns files into a prompt's attachments.

import { attempt } from "../ui/toasts.js";

/** @import { Draft } from "../conversation/draft.js" */
/** @import { Attachment } from "../protocol.js" */

const MAX_ATTACHMENTS = 20;
/** In base64, this still fits a frame. */
const MAX_FILE_BYTES = 11 << 20;

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** By a file's first two bytes. PowerShell and Notepad write these. @type {Record<string, string>} */
const MARKED_ENCODINGS = { "255,254": "utf-16le", "254,255": "utf-16be" };

/**
 * A file that cannot be attached is reported, and the others still are.
 * @param {Draft} draft @param {File[]} files
 */
export async function attach(draft, files) {
  for (const file of files) {
    await attempt(async () => {
      const attachment = await read(file);
      if (draft.attachments.value.length >= MAX_ATTACHMENTS) {
        throw new Error(`A message can carry at most ${MAX_ATTACHMENTS} files.`);
      }
      draft.carry([...draft.attachments.value, attachment]);
    });
  }
}

/** @param {File} file @returns {Promise<Attachment>} */
async function read(file) {
  const { name, type, size } = file;
  if (size > MAX_FILE_BYTES) throw new Error(`${name} is larger than ${MAX_FILE_BYTES >> 20} MiB.`);
  if (IMAGE_TYPES.includes(type)) return { name, mediaType: type, data: await toBase64(file) };
  const text = decodeText(await file.arrayBuffer());
  if (text === undefined)
    throw new Error(`${name} is neither Unicode text nor a PNG, JPEG, GIF or WebP image.`);
  return { name, text };
}

/** @param {ArrayBuffer} bytes */
function decodeText(bytes) {
  const encoding = MARKED_ENCODINGS[new Uint8Array(bytes.slice(0, 2)).join()] ?? "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

/** @param {File} file @returns {Promise<string>} */
function toBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
