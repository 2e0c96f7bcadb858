import type { SettingsScope } from "@protocol";
import { remedies } from "../../core/remedies";
import { Banner, Button } from "../../webview/controls";
import { Field } from "./Field";
import { host, useAnswer } from "./host";
import { NewServer } from "./NewServer";

const reach: Record<SettingsScope, string> = {
  user: "For all your projects.",
  project: "For everyone who works on this project.",
};

/** One settings file, as the server describes it. Nothing here knows any setting by name. */
export function Form({ scope, refreshes }: { scope: SettingsScope; refreshes: number }) {
  const { answer: form, setAnswer, error, fail } = useAnswer(() => host.call("lanehand/settings/page", { scope }), refreshes);
  const save = async (key: string, value: string[] | undefined) =>
    setAnswer(await host.call("lanehand/settings/set", { scope, key, value }));
  return (
    <>
      {error && <Banner level="error" text={error} />}
      {form && (
        <p class="dim">
          {reach[scope]} Changes are saved at once to{" "}
          <Button look="link" onClick={() => void host.call("openFile", { scope }).catch(fail)}>
            {form.file}
          </Button>
        </p>
      )}
      {form?.notices.map(({ level, text, remedy }) => (
        <Banner key={text} level={level} text={text}>
          {remedy && <Button onClick={() => void host.call("remedy", { remedy }).catch(fail)}>{remedies[remedy].title}</Button>}
        </Banner>
      ))}
      {form?.sections.map(({ title, fields }) => (
        <section key={title} aria-label={title}>
          <h2>{title}</h2>
          {fields.map((field) => (
            <Field key={field.key} field={field} scope={scope} save={(value) => save(field.key, value)} />
          ))}
        </section>
      ))}
      {form && form.sections.length > 0 && <NewServer scope={scope} onAdded={setAnswer} />}
    </>
  );
}
