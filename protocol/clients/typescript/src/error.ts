import type { Code, Failure } from "./protocol.js";

/** A refusal by the server, an op's failure, or `disconnected`. An op of your own may throw one, too. */
export class BusError extends Error {
  override name = "BusError";
  readonly code: Code | "disconnected";
  /** The same request can be sent again without harm, and may then succeed. */
  readonly retryable: boolean;
  /** For an unknown mount, the known ones that are most like it. */
  readonly nearest: string[];

  constructor(failure: Partial<Omit<Failure, "code">> & { code: Code | "disconnected"; message: string }) {
    super(failure.message);
    this.code = failure.code;
    this.retryable = failure.retryable ?? false;
    this.nearest = failure.nearest ?? [];
  }
}

/** The request never left this process. */
export const unreachable = (message = "The server cannot be reached.") =>
  new BusError({ code: "disconnected", message, retryable: true });

export const isDisconnection = (error: unknown) => error instanceof BusError && error.code === "disconnected";
