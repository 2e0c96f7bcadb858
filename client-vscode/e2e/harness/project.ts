import { mkdir, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Host } from "./host";
import { run, serve, type Server } from "./processes";

/** A fresh git repository for one test, with the user's Lanehand settings. */
export class Project {
  private model?: Server;

  private constructor(
    private readonly host: Host,
    readonly dir: string,
  ) {}

  static async create(host: Host): Promise<Project> {
    const project = new Project(host, path.join(await mkdtemp(path.join(host.home, "test-")), "shop"));
    await mkdir(project.dir);
    await project.git("init", "--initial-branch=main");
    await project.git("config", "user.name", "Test");
    await project.git("config", "user.email", "test@example.invalid");
    await project.userSettings("");
    return project;
  }

  /** Writes files, named relative to the project. */
  async write(files: Record<string, string>): Promise<void> {
    for (const [name, text] of Object.entries(files)) {
      const file = path.resolve(this.dir, name);
      await mkdir(path.dirname(file), { recursive: true });
      await writeFile(file, text);
    }
  }

  async commit(files: Record<string, string>): Promise<void> {
    await this.write(files);
    await this.git("add", "--all");
    await this.git("commit", "--message=Start");
  }

  read(name: string): Promise<string> {
    return readFile(path.resolve(this.dir, name), "utf8");
  }

  git(...args: string[]): Promise<string> {
    return run("git", args, { cwd: this.dir, env: this.host.env });
  }

  lanehand(...args: string[]): Promise<string> {
    return run(path.join(this.host.bin, "lanehand"), args, { cwd: this.dir, env: this.host.env });
  }

  userSettings(toml: string): Promise<void> {
    return this.write({ [path.join(this.host.home, ".config/lanehand/config.toml")]: toml });
  }

  /** Makes the scripted agent the default. agents/agenttest/doc.go has its language; `settings` are further TOML tables. */
  async useScriptedAgent(script: string, settings = ""): Promise<void> {
    await this.useAgent("scripted", [path.join(this.host.bin, "scripted-agent"), await this.script(script)], settings);
  }

  /** Makes a real agent the default, on the scripted model. `command` starts its ACP side. */
  async useRealAgent(agent: string, [program, ...rest]: [string, ...string[]], script: string, settings = ""): Promise<void> {
    const args = [agent, this.host.home, this.dir, await this.script(script)];
    this.model = await serve(path.join(this.host.bin, "scripted-model"), args, { env: this.host.env }, /^\{.*/);
    const setup = JSON.parse(this.model.announced) as { env: Record<string, string>; path: string };
    // The editor's environment is fixed for all tests, so launchers bring this test's.
    const env = Object.entries({ ...setup.env, PATH: `${setup.path}:${this.host.env.PATH}` }).map(
      (entry) => `'${entry.join("=")}'`,
    );
    const launchers = await mkdtemp(path.resolve(this.dir, "../launchers-"));
    for (const name of await readdir(setup.path)) {
      await writeFile(
        path.join(launchers, name),
        `#!/bin/sh\nexec env ${env.join(" ")} '${path.join(setup.path, name)}' "$@"\n`,
        { mode: 0o755 },
      );
    }
    await this.useAgent(agent, [path.join(launchers, program), ...rest], settings);
  }

  /** What the real agent has sent to its model, as JSON. */
  async modelRequests(): Promise<string> {
    const { url } = JSON.parse(this.model?.announced ?? "{}") as { url: string };
    return (await fetch(`${url}/requests`)).text();
  }

  async stop(): Promise<void> {
    await this.lanehand("daemon", "stop");
    await this.model?.stop();
  }

  private useAgent(agent: string, command: string[], settings: string): Promise<void> {
    return this.userSettings(`agent = "${agent}"\n[agents.${agent}]\ncommand = ${JSON.stringify(command)}\n${settings}`);
  }

  private async script(text: string): Promise<string> {
    const file = path.resolve(this.dir, "../script");
    await this.write({ [file]: text });
    return file;
  }
}
