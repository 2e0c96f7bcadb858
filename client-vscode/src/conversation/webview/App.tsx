import { useLayoutEffect } from "preact/hooks";
import { Banner, Button, IconButton } from "../../webview/controls";
import type { View } from "../bridge";
import { Composer } from "./composer/Composer";
import { QuestionBar } from "./question/QuestionBar";
import { Announcer } from "./session/Announcer";
import { FollowUps } from "./session/FollowUps";
import { NoticeBanner } from "./session/NoticeBanner";
import { StateBanners } from "./session/StateBanners";
import { TodoStrip } from "./session/TodoStrip";
import { Empty, Welcome } from "./session/Welcome";
import { useValue } from "./value";
import { type Store, StoreContext, useStore } from "./store";
import { DetailPanel } from "./tools/DetailPanel";
import { Feed } from "./transcript/Feed";

export function App({ store }: { store: Store }) {
  const view = useValue(store.view);
  return <StoreContext.Provider value={store}>{view && <Page view={view} />}</StoreContext.Provider>;
}

function Page({ view }: { view: View }) {
  const { transcript } = useStore();
  const { place } = view;
  if (view.phase === "noFolder")
    return <Empty icon="folder-opened" title="Open a folder" text="An agent needs a project to work in." />;
  if (!place || view.phase === "connecting")
    return <Empty icon="loading" title="Connecting" text="Lanehand's server is starting." />;
  if (place.detail === undefined) return <Conversation view={view} />;
  if (!transcript) return <Empty icon="tools" title="No such session" text="This tool call is not available." />;
  return <DetailPanel key={`${transcript.id}:${place.detail}`} transcript={transcript} index={place.detail} />;
}

function Conversation({ view }: { view: View }) {
  const store = useStore();
  const detail = useValue(store.detail);
  const { transcript } = store;
  const { session, questions } = view;
  useLayoutEffect(() => {
    const takeFocus = () => document.hasFocus() && document.activeElement === document.body && store.focusComposer();
    takeFocus();
    window.addEventListener("focus", takeFocus);
    return () => window.removeEventListener("focus", takeFocus);
  }, [store]);
  const close = () => {
    document.querySelector<HTMLElement>(".card[aria-expanded='true']")?.focus();
    store.detail.set(undefined);
  };
  return (
    <div class="split">
      <main class="conversation">
        {session && transcript ? <Feed key={transcript.id} transcript={transcript} session={session} /> : <Welcome view={view} />}
        <div class="dock">
          <Standing view={view} />
          {questions[0] && <QuestionBar key={questions[0].id} question={questions[0]} behind={questions.length - 1} />}
          <Composer session={session} />
        </div>
        {session && transcript && (
          <Announcer key={transcript.id} session={session} transcript={transcript} question={questions[0]} />
        )}
      </main>
      {transcript && detail !== undefined && <DetailPanel key={detail} transcript={transcript} index={detail} onClose={close} />}
    </div>
  );
}

/** What holds for the session now. It gives way, by scrolling, to the question and the composer. */
function Standing({ view }: { view: View }) {
  const store = useStore();
  const failure = useValue(store.failure);
  const unsaved = useValue(store.unsaved);
  const dismiss = () => store.failure.set(undefined);
  return (
    <div class="standing">
      {unsaved && <Banner level="warning" text={unsaved} />}
      {failure && (
        <div role="alert">
          <Banner level="error" text={failure.text}>
            <Button onClick={failure.retry}>Retry</Button>
            <IconButton icon="close" label="Dismiss" onClick={dismiss} />
          </Banner>
        </div>
      )}
      {view.notices.map((notice) => (
        <NoticeBanner key={notice.text} {...notice} />
      ))}
      {view.session && store.transcript && (
        <>
          <StateBanners session={view.session} transcript={store.transcript} />
          <TodoStrip todos={view.session.todos} />
          <FollowUps session={view.session} />
        </>
      )}
    </div>
  );
}
