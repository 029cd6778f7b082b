// What the package offers in Node and in a browser alike.

export type { Actor, Call, Caller, Op, Schema } from "./actor.js";
export { Bus, type BusOptions, type CallOptions } from "./bus.js";
export { BusError, isDisconnection } from "./error.js";
export type { Frame, Ops, Part, Request } from "./frames.js";
export type { Mounted } from "./host.js";
export { type Link, type LinkStatus, newId } from "./link.js";
export type * as protocol from "./protocol.js";
export type { Stream, SubscribeOptions } from "./stream.js";
export type { Turn } from "./turn.js";
