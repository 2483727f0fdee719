/** Apart from `views.ts`, so that naming a view does not load the chart libraries. */
export const VIEW_NAMES = ['heatmap', 'scores', 'map', 'timeline', 'evidence', 'waterfall', 'runtime'] as const;

export type ViewName = (typeof VIEW_NAMES)[number];
