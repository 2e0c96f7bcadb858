import type { Attachment } from "@protocol";
import { Icon } from "../../../webview/controls";
import { lineSuffix } from "../../draft";
import { baseName } from "../format";
import { useStore } from "../store";

export function AttachmentChip({ attachment, onRemove }: { attachment: Attachment; onRemove?: () => void }) {
  const store = useStore();
  const { path, startLine } = attachment;
  const name = baseName(path) + lineSuffix(attachment);
  return (
    <span class="chip">
      <button
        type="button"
        class="row"
        title={store.shortPath(path)}
        onClick={() => void store.open({ title: name, path, line: startLine })}
      >
        <Icon name={startLine ? "selection" : "file"} />
        <span class="ellipsis">{name}</span>
      </button>
      {onRemove && (
        <button type="button" class="row" title="Remove" aria-label={`Remove ${name}`} onClick={onRemove}>
          <Icon name="close" />
        </button>
      )}
    </span>
  );
}
