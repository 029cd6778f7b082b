// The frame client is the one in protocol/clients/typescript.

export { BusError, isDisconnection, newId } from "../vendor/mountbus.js";
