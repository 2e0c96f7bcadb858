import type { Notice, Remedy } from "@protocol";
import { Banner, Button } from "../../../webview/controls";
import { remedies } from "../../../core/remedies";
import { useStore } from "../store";

export function NoticeBanner({ level, text, remedy }: Notice) {
  return (
    <Banner level={level} text={text}>
      {remedy && <RemedyButton remedy={remedy} />}
    </Banner>
  );
}

export function RemedyButton({ remedy }: { remedy: Remedy }) {
  const store = useStore();
  return (
    <Button onClick={() => void store.intend("remedy", { session: store.view.value?.session?.id, remedy })}>
      {remedies[remedy].title}
    </Button>
  );
}
