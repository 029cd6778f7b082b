// What `<mountbus-chat>` and its frame say to each other.

export type Wishes = { type: "wishes"; mount?: string; session?: string; theme?: string; token?: string };

/** All but the first become events of the element. */
export type Notice =
  { type: "listening" } | { type: "session" | "reply"; sessionId?: string } | { type: "unauthorized" };
