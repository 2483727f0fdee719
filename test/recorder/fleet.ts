import { gauge, otlpMetrics, post } from './support.js';

export const SERVICES = ['web', 'cart', 'stock', 'mail'];

/** Four services' CPU and memory, a sample a second, with a wobble that is the same in every run. */
export async function sendSeconds(url: string, from: number, to: number, how: { hot?: string; paused?: string } = {}) {
  const resourceMetrics = SERVICES.filter((service) => service !== how.paused).flatMap((service) => {
    const metrics = [];
    for (let time = Math.ceil(from / 1000) * 1000; time < to; time += 1000) {
      const wobble = Math.sin(((time / 1000) % 1000) * 1.7 + service.length);
      metrics.push(gauge('cpu_percent', time, (service === how.hot ? 95 : 10) + wobble));
      metrics.push(gauge('memory_bytes', time, 2e8 + 1e6 * wobble));
    }
    return otlpMetrics(service, metrics).resourceMetrics;
  });
  await post(`${url}/v1/metrics`, { resourceMetrics });
}

/** Sends a healthy past, and then each second as it comes. Change `how` to break something. */
export async function startFleet(url: string, pastMs: number) {
  const how: { hot?: string; paused?: string } = {};
  let sent = Date.now();
  await sendSeconds(url, sent - pastMs, sent);
  const timer = setInterval(() => {
    const from = sent;
    sent = Date.now();
    void sendSeconds(url, from, sent, how).catch(() => {});
  }, 1000);
  return { how, stop: () => clearInterval(timer) };
}
