/** What a page may ask of the extension: parameters and result by method name. */
export type Api<T> = { [M in keyof T]: { params: unknown; result: unknown } };

/** Call is a page's request. `folder` is the workspace folder that the page showed when it was made. */
export interface Call {
  id: number;
  folder: string;
  method: string;
  params: unknown;
}

/** Message is what a page receives: the outcome of a call, or an event. */
export type Message = { id: number; result: unknown } | { id: number; error: string } | { event: string; payload: unknown };
