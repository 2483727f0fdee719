/** How far each sender has got, and what came late. */
import { compareText } from '../common/compare-text.js';
import type { State } from '../engine/state.js';
import { allowanceOf, isIdle, watermarkOf } from '../engine/time/watermarks.js';
import type { PartitionStatus, Runtime } from './snapshot.js';

export function runtimeOf(state: State): Runtime {
  const partitions: PartitionStatus[] = [];
  let watermark: number | null = null;
  for (const instance of state.instances) {
    for (const partition of Object.values(instance.partitions)) {
      if (!partition) continue;
      const status = {
        signal: partition.signal,
        service: state.services[instance.service].name,
        instance: instance.name,
        watermark: watermarkOf(partition),
        allowanceMs: allowanceOf(partition),
        idle: isIdle(partition, state.cursor),
        late: partition.late,
        revised: partition.revised,
      };
      partitions.push(status);
      if (!status.idle) watermark = Math.min(watermark ?? status.watermark, status.watermark);
    }
  }
  partitions.sort(
    (a, b) =>
      compareText(a.service, b.service) ||
      compareText(a.signal, b.signal) ||
      compareText(a.instance ?? '', b.instance ?? ''),
  );
  return {
    events: { ...state.events },
    late: partitions.reduce((total, { late }) => total + late, 0),
    revised: partitions.reduce((total, { revised }) => total + revised, 0),
    duplicates: state.duplicates,
    openTraces: state.openTraces.size,
    watermark,
    partitions,
  };
}
