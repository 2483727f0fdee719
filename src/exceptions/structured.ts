/** Monolog and Semantic Logger write an exception as a JSON object. This gives it the text that they would print. */

const MAX_CAUSES = 10;

function linesOf(thrown: unknown, depth: number): string[] {
  if (typeof thrown !== 'object' || thrown === null || depth > MAX_CAUSES) return [];
  const {
    class: type,
    name,
    message,
    file,
    trace,
    previous,
    stack_trace,
    backtrace,
  } = thrown as Record<string, unknown>;
  if (typeof type === 'string' && typeof file === 'string' && /:\d+$/.test(file)) {
    const calls = Array.isArray(trace) ? trace.filter((call) => typeof call === 'string') : [];
    return [
      `${depth > 0 ? '[previous exception] ' : ''}[object] (${type}(code: 0): ${message} at ${file})`,
      ...calls.map((call, at) => `#${at} ${call.replace(/:(\d+)$/, '($1):')}`),
      ...linesOf(previous, depth + 1),
    ];
  }
  const frames = stack_trace ?? backtrace;
  const isRuby = Array.isArray(frames) && /:\d+:in /.test(String(frames[0]));
  return isRuby ? [`${String(message).split('\n', 1)[0]} (${type ?? name})`, ...frames.map(String)] : [];
}

/** Undefined for anything else. */
export function traceTextOf(thrown: unknown): string | undefined {
  return linesOf(thrown, 0).join('\n') || undefined;
}
