import { useEffect, useState } from "preact/hooks";
import type { Attachment, Choice } from "@protocol";
import { lineSuffix } from "../../draft";
import { baseName } from "../format";
import { useStore } from "../store";
import type { Trigger } from "./trigger";
import type { Item } from "./Listbox";

/** Puts text in place of the word being completed, and adds attachments. */
type Complete = (text: string, attachments: Attachment[]) => void;

/** What can complete the word at the cursor, and whether a newer list is on its way. */
export function useCompletions(
  trigger: Trigger | undefined,
  commands: Choice[],
  complete: Complete,
): { items: Item[]; searching: boolean } {
  const store = useStore();
  const query = trigger?.sign === "@" ? trigger.query : undefined;
  const [found, setFound] = useState<{ query?: string; attachments: Attachment[] }>({ attachments: [] });
  useEffect(() => {
    let current = true;
    const search = query === undefined ? Promise.resolve([]) : store.host.call("findAttachments", { query }).catch(() => []);
    void search.then((attachments) => {
      if (current) setFound({ query, attachments });
    });
    return () => {
      current = false;
    };
  }, [query]);

  if (!trigger) return { items: [], searching: false };
  if (trigger.sign === "/") return { items: commandItems(commands, trigger.query, complete), searching: false };
  const items = found.attachments.map((attachment) => {
    const path = store.shortPath(attachment.path);
    const pick = () => complete(`@${path}${lineSuffix(attachment)} `, [attachment]);
    if (attachment.startLine) return { name: "Selection", description: path + lineSuffix(attachment), icon: "selection", pick };
    return { name: baseName(path), description: path.slice(0, -baseName(path).length), icon: "file", pick };
  });
  return { items, searching: found.query !== query };
}

function commandItems(commands: Choice[], query: string, complete: Complete): Item[] {
  const place = ({ id }: Choice) => id.toLowerCase().indexOf(query.toLowerCase());
  return commands
    .filter((command) => place(command) >= 0)
    .sort((a, b) => place(a) - place(b))
    .map(({ id, description }) => ({
      name: `/${id}`,
      description,
      pick: () => complete(`/${id} `, []),
    }));
}
