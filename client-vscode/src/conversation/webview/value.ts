import { useLayoutEffect, useState } from "preact/hooks";
import { Signal } from "../../core/signal";

/** Value is state that components follow one by one, so that typing does not redraw the conversation. */
export class Value<T> {
  private readonly changed = new Signal();

  constructor(public value: T) {}

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    this.changed.fire();
  }

  /** Calls the listener after each change, until the result is called. */
  subscribe(listener: () => void): () => void {
    const subscription = this.changed.event(listener);
    return () => subscription.dispose();
  }
}

/** The present value. The component is drawn again when it changes. */
export function useValue<T>(source: Value<T>): T {
  const [, setSeen] = useState(source.value);
  useLayoutEffect(() => {
    const follow = () => setSeen(() => source.value);
    follow();
    return source.subscribe(follow);
  }, [source]);
  return source.value;
}
