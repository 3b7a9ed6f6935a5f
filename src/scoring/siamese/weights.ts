import { z } from 'zod';

/** The non-zero entries of a vector. An index appears at most once. */
export interface SparseVector {
  indices: ArrayLike<number>;
  values: ArrayLike<number>;
}

function decodeFloats(base64: string): Float32Array {
  const bytes = Buffer.from(base64, 'base64');
  return Float32Array.from({ length: bytes.length >> 2 }, (_, at) => bytes.readFloatLE(4 * at));
}

/** One dense layer, as plain JSON. */
export const siameseWeightsSchema = z
  .object({
    inputs: z.int().positive(),
    width: z.int().positive(),
    /** Little-endian 32-bit floats: a row of `width` for each input, then the row of biases. */
    values: z.base64(),
  })
  .refine(
    ({ inputs, width, values }) => {
      const floats = decodeFloats(values);
      return floats.length === (inputs + 1) * width && floats.every(Number.isFinite);
    },
    { error: 'the Siamese weights do not fit their shape' },
  );

export type SiameseWeights = z.infer<typeof siameseWeightsSchema>;

/** A trained layer, applied without TensorFlow. */
export class Embedder {
  readonly inputs: number;
  readonly width: number;
  private readonly matrix: Float32Array;
  private readonly sums: Float64Array;

  constructor(weights: SiameseWeights | { inputs: number; width: number; values: Float32Array }) {
    this.inputs = weights.inputs;
    this.width = weights.width;
    this.matrix = typeof weights.values === 'string' ? decodeFloats(weights.values) : weights.values;
    this.sums = new Float64Array(weights.width);
  }

  /** The layer's output at unit length, so a dot product is a cosine. An empty vector gives zeros. */
  embed({ indices, values }: SparseVector, out: Float32Array = new Float32Array(this.width)): Float32Array {
    if (indices.length === 0) return out.fill(0);
    const { matrix, width, sums } = this;
    const biases = this.inputs * width;
    for (let unit = 0; unit < width; unit++) sums[unit] = matrix[biases + unit];
    let at = 0;
    // Four inputs a pass, to load and store each sum a quarter as often.
    for (; at + 3 < indices.length; at += 4) {
      const a = indices[at] * width;
      const b = indices[at + 1] * width;
      const c = indices[at + 2] * width;
      const d = indices[at + 3] * width;
      const ofA = values[at];
      const ofB = values[at + 1];
      const ofC = values[at + 2];
      const ofD = values[at + 3];
      for (let unit = 0; unit < width; unit++) {
        sums[unit] +=
          ofA * matrix[a + unit] + ofB * matrix[b + unit] + ofC * matrix[c + unit] + ofD * matrix[d + unit];
      }
    }
    for (; at < indices.length; at++) {
      const row = indices[at] * width;
      const value = values[at];
      for (let unit = 0; unit < width; unit++) sums[unit] += value * matrix[row + unit];
    }
    let squares = 0;
    for (let unit = 0; unit < width; unit++) {
      if (sums[unit] < 0) sums[unit] = 0;
      squares += sums[unit] * sums[unit];
    }
    const scale = squares > 0 ? 1 / Math.sqrt(squares) : 0;
    for (let unit = 0; unit < width; unit++) out[unit] = sums[unit] * scale;
    return out;
  }

  toJSON(): SiameseWeights {
    const bytes = Buffer.alloc(4 * this.matrix.length);
    this.matrix.forEach((value, at) => bytes.writeFloatLE(value, 4 * at));
    return { inputs: this.inputs, width: this.width, values: bytes.toString('base64') };
  }
}
