import path from "node:path";

/**
 * The file that a path names, unless it is on a network share other than the folder's own.
 * On Windows, merely looking at such a path signs in to the machine that it names.
 */
export function localPath(dir: string, named: string, system = path): string | undefined {
  const file = system.resolve(dir, named);
  const { root } = system.parse(file);
  return root.startsWith("\\\\") && root !== system.parse(system.resolve(dir)).root ? undefined : file;
}
