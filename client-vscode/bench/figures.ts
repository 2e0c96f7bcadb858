export function quantile(values: number[], share: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.round(share * (values.length - 1))];
}

export function ms(time = NaN): string {
  return `${time.toFixed(0)} ms`;
}
