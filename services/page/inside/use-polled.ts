import { useEffect, useState } from 'preact/hooks';

const refreshMs = 1_000;

export interface Polled<Value> {
  readonly value?: Value;
  readonly error?: string;
}

/** Reads now, and again a second after each answer. `subject` names what is read, and a new one starts afresh. */
export function usePolled<Value>(subject: string, read: () => Promise<Value>): Polled<Value> {
  const [polled, setPolled] = useState<Polled<Value> & { subject?: string }>({});
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    const poll = async (): Promise<void> => {
      if (!document.hidden) {
        const answer = await read().then(
          (value) => ({ value }),
          (error: Error) => ({ error: error.message }),
        );
        if (wanted) setPolled({ ...answer, subject });
      }
      if (wanted) timer = window.setTimeout(poll, refreshMs);
    };
    void poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [subject]);
  return polled.subject === subject ? polled : {};
}
