/** Events carry whole seconds, so every time that is ordered against theirs does too. */
export const wholeSeconds = (time: number): number => Math.floor(time / 1000) * 1000;
