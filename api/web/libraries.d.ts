// What the page uses of the libraries in third_party/.

declare class Anser {
  static ansiToText(text: string): string;
  ansiToJson(text: string, options: {remove_empty: boolean}):
      {content: string, fg: string|null, bg: string|null, decorations: string[]}[];
}

declare class uPlot {
  static paths: {stepped?: (options: {align: 1}) => unknown};
  constructor(options: uPlot.Options, data: number[][], into: HTMLElement);
  readonly cursor: {idx?: number|null};
  setSize(size: {width: number, height: number}): void;
  destroy(): void;
}

declare namespace uPlot {
  interface Options {
    width: number;
    height: number;
    legend: object;
    cursor: object;
    scales: {y: {range: (plot: uPlot, least: number, most: number) => number[]}};
    axes: {values?: (plot: uPlot, marks: number[]) => string[], [option: string]: unknown}[];
    series: object[];
    hooks: {setCursor: ((plot: uPlot) => void)[]};
  }
}
