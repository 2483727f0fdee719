import { readdir } from 'node:fs/promises';
import { parse } from 'node:path';

/** Every module in a folder, by name and in name order. Migrations, features and services are all found this way. */
export async function importFolder<Module>(folder: URL): Promise<Map<string, Module>> {
  const modules = new Map<string, Module>();
  for (const file of (await readdir(folder)).sort()) {
    modules.set(parse(file).name, await import(new URL(file, folder).href));
  }
  return modules;
}
