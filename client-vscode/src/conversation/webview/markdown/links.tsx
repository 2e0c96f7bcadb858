import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useStore } from "../store";
import type { FileAt } from "../../references";

/** Text that becomes a link once the file is known to exist. */
export function FileReference({ file, children }: { file: FileAt; children: ComponentChildren }) {
  const store = useStore();
  const [, setFound] = useState("");
  useEffect(() => {
    void store.files.exists(file.path).then((exists) => {
      if (exists) setFound(file.path);
    });
  }, [file.path]);
  if (!store.files.knows(file.path)) return <>{children}</>;
  const open = () => void store.open({ title: file.path, ...file });
  return (
    <Anchor title={`Open ${store.shortPath(file.path)}${file.line ? ` at line ${file.line}` : ""}`} open={open}>
      {children}
    </Anchor>
  );
}

/** A link whose tooltip gives its real address, whatever its text claims. */
export function WebLink({ address, children }: { address: string; children: ComponentChildren }) {
  const store = useStore();
  return (
    <Anchor title={address} open={() => void store.open({ title: address, url: address })}>
      {children}
    </Anchor>
  );
}

/** It has no `href`: the editor would follow one by itself, where the extension checks what it opens. */
function Anchor({ title, open, children }: { title: string; open: () => void; children: ComponentChildren }) {
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter") open();
  };
  return (
    <span class="link anchor" role="link" tabIndex={0} title={title} onClick={open} onKeyDown={onKeyDown}>
      {children}
    </span>
  );
}
