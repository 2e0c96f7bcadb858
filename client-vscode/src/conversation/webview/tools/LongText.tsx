import { Button } from "../../../webview/controls";
import { count } from "../../../core/words";
import { useStore } from "../store";

const longestShown = 50_000;

interface Props {
  title: string;
  text: string;
}

/** Text of any length: as much as a page draws quickly, and a way to the rest. */
export function LongText({ title, text, clean }: Props & { clean: (text: string) => string }) {
  return (
    <>
      <pre class="text">{clean(text.slice(0, longestShown))}</pre>
      {text.length > longestShown && <OpenAll title={title} text={text} />}
    </>
  );
}

export function OpenAll({ title, text }: Props) {
  const store = useStore();
  return (
    <Button look="link" icon="go-to-file" onClick={() => void store.intend("openText", { title, text })}>
      Cut short. Open all {count(text.length, "character")}
    </Button>
  );
}
