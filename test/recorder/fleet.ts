import { gauge, otlpMetrics, post } from './support.js';

const SERVICES = ['web', 'cart', 'stock', 'mail'];

export interface How {
  hot?: string;
  paused?: string;
}

/** Four services' CPU and memory, a sample a second, with a wobble that is the same in every run. */
export function secondsOf(from: number, to: number, how: How = {}) {
  const resourceMetrics = SERVICES.filter((service) => service !== how.paused).flatMap((service) => {
    const metrics = [];
    for (let time = Math.ceil(from / 1000) * 1000; time < to; time += 1000) {
      const wobble = Math.sin(((time / 1000) % 1000) * 1.7 + service.length);
      metrics.push(gauge('cpu_percent', time, (service === how.hot ? 95 : 10) + wobble));
      metrics.push(gauge('memory_bytes', time, 2e8 + 1e6 * wobble));
    }
    return otlpMetrics(service, metrics).resourceMetrics;
  });
  return { resourceMetrics };
}

export const sendSeconds = (url: string, from: number, to: number, how?: How) =>
  post(`${url}/v1/metrics`, secondsOf(from, to, how));
