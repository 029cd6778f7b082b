import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { chat } from "../conversation/current.js";
import { navigate } from "../state/route.js";
import { IconButton } from "../ui/buttons.js";

/** @import { Branch } from "../protocol.js" */

/**
 * A step opens another session, whose own stepper then takes the focus.
 * @type {{ turn: number, step: number } | undefined}
 */
let lastStep;

/** Steps between the sessions that part at one turn. @param {Branch} branch */
export function BranchStepper({ turn, sessions, current }) {
  const group = useRef(/** @type {HTMLElement | null} */ (null));

  useLayoutEffect(() => {
    if (lastStep?.turn !== turn) return;
    const enabled = [...(group.current?.querySelectorAll("button") ?? [])].filter(
      (button) => !button.disabled,
    );
    enabled.at(lastStep.step < 0 ? 0 : -1)?.focus();
    lastStep = undefined;
  }, []);

  /** @param {1 | -1} step */
  const stepping = (step) => ({
    disabled: !sessions[current + step],
    onClick() {
      lastStep = { turn, step };
      navigate({ mount: chat.value.mount, session: sessions[current + step], turn: String(turn) });
    },
  });
  return html`<div ref=${group} class="branches" role="group" aria-label="Branches">
    <${IconButton} icon="chevron-left" label="Previous branch" ...${stepping(-1)} />
    <span>${current + 1} / ${sessions.length}</span>
    <${IconButton} icon="chevron-right" label="Next branch" ...${stepping(1)} />
  </div>`;
}
