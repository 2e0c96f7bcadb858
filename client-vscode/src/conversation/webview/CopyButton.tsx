import { useState } from "preact/hooks";
import { IconButton } from "../../webview/controls";
import { useStore } from "./store";

export function CopyButton({ label, text }: { label: string; text: string }) {
  const store = useStore();
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    setCopied(await store.intend("copy", { text }));
    setTimeout(setCopied, 1500, false);
  };
  return <IconButton icon={copied ? "check" : "copy"} label={copied ? "Copied" : label} onClick={() => void copy()} />;
}
