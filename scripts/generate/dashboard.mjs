import { ROWS } from './panels.mjs';

const GRID_COLUMNS = 24;
const datasource = { type: 'prometheus', uid: '${datasource}' };

/** Limits every metric in a query to the deployment picked in the dashboard's variables. */
function scoped(query) {
  return query.replace(
    /\b((?:tripstitch|process|nodejs)_\w+|up)\b(?:\{([^}]*)\})?/g,
    (_, metric, matchers) => {
      return `${metric}{${['job="$job"', 'namespace=~"$namespace"', matchers].filter(Boolean).join(',')}}`;
    },
  );
}

const legend = { displayMode: 'list', placement: 'bottom', showLegend: true, calcs: [] };
const lastValue = { calcs: ['lastNotNull'] };

const KINDS = {
  timeseries: { height: 8, options: { legend, tooltip: { mode: 'multi', sort: 'desc' } } },
  stat: {
    height: 4,
    instant: true,
    options: {
      reduceOptions: lastValue,
      colorMode: 'value',
      graphMode: 'none',
      justifyMode: 'auto',
      textMode: 'auto',
      orientation: 'auto',
      wideLayout: true,
      showPercentChange: false,
      percentChangeColorMode: 'standard',
    },
  },
  // Grafana turns cumulative buckets into a bar for each when a query has the format `heatmap`.
  bargauge: {
    height: 8,
    format: 'heatmap',
    options: {
      reduceOptions: lastValue,
      displayMode: 'basic',
      orientation: 'vertical',
      valueMode: 'text',
      namePlacement: 'auto',
      showUnfilled: false,
      sizing: 'auto',
      minVizWidth: 8,
      minVizHeight: 16,
      maxVizHeight: 300,
      legend: { ...legend, showLegend: false },
    },
  },
};

function panel({ title, description, type = 'timeseries', unit = 'short', max, steps, queries }, gridPos) {
  const { options, instant = false, format = 'time_series' } = KINDS[type];
  const colours = steps ?? [['green', null]];
  const thresholds = { mode: 'absolute', steps: colours.map(([color, value]) => ({ color, value })) };
  return {
    type,
    title,
    description,
    gridPos,
    datasource,
    options,
    fieldConfig: { defaults: { unit, min: 0, max, thresholds }, overrides: [] },
    targets: Object.entries(queries).map(([legendFormat, query], index) => ({
      refId: String.fromCharCode(65 + index),
      datasource,
      expr: scoped(query),
      legendFormat,
      format,
      instant,
      range: !instant,
    })),
  };
}

/** A row's lines are lists of panels, which share its width equally. */
function layOut() {
  const panels = [];
  let y = 0;
  for (const [title, lines] of Object.entries(ROWS)) {
    const gridPos = { x: 0, y: y++, w: GRID_COLUMNS, h: 1 };
    panels.push({ type: 'row', title, collapsed: false, panels: [], gridPos });
    for (const line of lines) {
      const w = GRID_COLUMNS / line.length;
      const h = KINDS[line[0].type ?? 'timeseries'].height;
      panels.push(...line.map((spec, index) => panel(spec, { x: index * w, y, w, h })));
      y += h;
    }
  }
  return panels.map((item, index) => ({ id: index + 1, ...item }));
}

function labelVariable(name, label, more) {
  const query = `label_values(tripstitch_build_info, ${name})`;
  return { type: 'query', name, label, datasource, query, refresh: 2, sort: 1, ...more };
}

export function dashboard() {
  return {
    uid: 'tripstitch',
    title: 'tripstitch',
    description: 'Generated from scripts/generate/panels.mjs by `npm run generate`.',
    tags: ['tripstitch'],
    schemaVersion: 41,
    graphTooltip: 1,
    refresh: '30s',
    time: { from: 'now-1h', to: 'now' },
    annotations: { list: [] },
    templating: {
      list: [
        { type: 'datasource', name: 'datasource', label: 'Data source', query: 'prometheus' },
        labelVariable('job', 'Deployment'),
        // Outside Kubernetes the label is absent, which only this pattern matches.
        labelVariable('namespace', 'Namespace', {
          includeAll: true,
          allValue: '.*',
          current: { text: 'All', value: '$__all' },
        }),
      ],
    },
    panels: layOut(),
  };
}
