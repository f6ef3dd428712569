// The functions that compiled code may call. primitives.py is this file's twin.

/**
 * Scramble 32 bits, with the multipliers of MurmurHash3's finaliser.
 * @param {number} bits
 */
function mix(bits) {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

/** @type {(bits: number, counter: number) => number} */
const stir = (bits, counter) => mix(mix((bits + 0x9e3779b9) | 0) ^ counter);

/**
 * Stir some whole numbers together. A draw is a function of these alone.
 * @param {number[]} counters
 */
function stirred(counters) {
  let bits = 0;
  for (let i = 0; i < counters.length; i++) bits = stir(bits, counters[i]);
  return bits;
}

const fraction = (/** @type {number} */ bits) => ((bits >>> 0) + 0.5) / 2 ** 32;

/** @type {Record<string, number | ((...values: number[]) => number)>} */
export const PRIMITIVES = {
  exp: Math.exp,
  log: Math.log,
  sqrt: Math.sqrt,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  tanh: Math.tanh,
  acos: Math.acos,
  atan2: Math.atan2,
  abs: Math.abs,
  sign: Math.sign,
  floor: Math.floor,
  pow: Math.pow,
  minimum: Math.min,
  maximum: Math.max,
  nan: NaN,
  inf: Infinity,
  mod: (a, b) => a - b * Math.floor(a / b),
  sigmoid: (a) => 1 / (1 + Math.exp(-a)),
  less: (a, b) => (a < b ? 1 : 0),
  atmost: (a, b) => (a <= b ? 1 : 0),
  equal: (a, b) => (a === b ? 1 : 0),
  where: (condition, a, b) => (condition > 0 ? a : b),
  repeated: (base, times) => {
    let product = base;
    for (let i = 1; i < times; i++) product *= base;
    return product;
  },
  uniform: (...counters) => fraction(stirred(counters)),
  normal: (...counters) => {
    const bits = stirred(counters);
    const radius = Math.sqrt(-2 * Math.log(fraction(stir(bits, 0))));
    return Math.fround(radius * Math.cos(2 * Math.PI * fraction(stir(bits, 1))));
  },
};
