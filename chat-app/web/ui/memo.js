import { Component, h } from "../vendor/preact.js";

/** @import { ComponentType } from "preact" */

/**
 * A component that its parent draws again only when what `inputs` picks from its props has changed.
 * @template {object} Props
 * @param {ComponentType<Props>} Inner
 * @param {(props: Props) => unknown[]} [inputs] By default, every prop.
 * @returns {ComponentType<Props>}
 */
export function memo(Inner, inputs = Object.values) {
  /** @extends {Component<Props>} */
  class Memo extends Component {
    /** @param {Props} next */
    shouldComponentUpdate(next) {
      const before = inputs(this.props);
      return inputs(next).some((input, index) => input !== before[index]);
    }

    render() {
      return h(Inner, this.props);
    }
  }
  return Memo;
}
