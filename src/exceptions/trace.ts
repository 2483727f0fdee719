/** A parsed stack trace, in one shape for every language. */

/** Languages that share a runtime share a family, so that a Kotlin caller cannot split a Java exception's group. */
export const FAMILIES = {
  java: 'jvm',
  scala: 'jvm',
  kotlin: 'jvm',
  android: 'jvm',
  python: 'python',
  javascript: 'javascript',
  go: 'go',
  cpp: 'native',
  ios: 'native',
  dotnet: 'dotnet',
  ruby: 'ruby',
  php: 'php',
  rust: 'rust',
} as const;

export type Language = keyof typeof FAMILIES;
export type Family = (typeof FAMILIES)[Language];

/** What a stack trace says about one call. */
export interface Site {
  /** The function with its class or package, or empty. */
  name: string;
  /** The source file, URL or native binary, or empty. */
  file: string;
  line?: number;
  column?: number;
  /** In native code, the offset into `file` or, where no binary is named, the address. */
  address?: bigint;
}

/** Whose code a frame is. `plumbing` is the runtime, test runners and generated code. */
export type Owner = 'application' | 'library' | 'plumbing';

export interface Frame extends Site {
  /** The line as printed, or empty where the report is not text. */
  text: string;
  owner: Owner;
  /** The frame without whatever changes from one build, host or run to the next. */
  identity: string;
}

export interface Thrown {
  type: string;
  /** Its first line. */
  message: string;
  /** The throwing frame first. */
  frames: Frame[];
  /** The frames of exceptions that were suppressed along the way. */
  suppressed?: Frame[];
}

export interface Trace {
  language: Language;
  /** What was reported, then its cause, and so on down to the root. */
  chain: Thrown[];
  /** The members of an exception group. */
  members?: Thrown[];
  /** What a mobile crash report says about where it happened. */
  device?: Device;
}

export interface Device {
  model?: string;
  os?: string;
  carrier?: string;
  app?: string;
  version?: string;
}
