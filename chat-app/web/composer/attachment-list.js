import { html } from "../vendor/preact.js";
import { Button, IconButton } from "../ui/buttons.js";
import { openDialog } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";

/** @import { Attachment } from "../protocol.js" */

/** @param {{ attachments: Attachment[], onRemove?: (attachment: Attachment) => void }} props */
export function AttachmentList({ attachments, onRemove }) {
  if (attachments.length === 0) return null;
  return html`<ul class="attachments" aria-label="Attachments">
    ${attachments.map(
      (attachment) =>
        html`<li>
          <${Thumbnail} attachment=${attachment} />
          ${
            onRemove &&
            html`<${IconButton}
              icon="x"
              label="Remove ${attachment.name}"
              onClick=${() => onRemove(attachment)}
            />`
          }
        </li>`,
    )}
  </ul>`;
}

/** Opens the whole file. @param {{ attachment: Attachment }} props */
function Thumbnail({ attachment }) {
  const { name } = attachment;
  if ("text" in attachment) {
    const open = () => openDialog(name, html`<pre class="file-text">${attachment.text}</pre>`);
    return html`<${Button} class="thumbnail" onClick=${open}>
      <${Icon} name="file-text" /><span>${name}</span>
    <//>`;
  }
  const image = () => html`<img src="data:${attachment.mediaType};base64,${attachment.data}" alt=${name} />`;
  return html`<${Button} class="thumbnail" onClick=${() => openDialog(name, image())}>${image()}<//>`;
}
