/** How far from a change the linker looks. Whatever pair it does judge, it judges as `Linker` would. */
export interface Reach {
  /** A cookie is tried as a partner only by way of a score this high. */
  tried: number;
}

export const EXACT: Reach = { tried: 0 };

/** For a linker that has fallen behind, since the cookies that must be loaded grow with the square of those that are tried. */
export const NEAR: Reach = { tried: 0.1 };

/** When a cookie changes, those that it has a score this high with are decided again too. */
export const STIRRED = { score: 0.15, move: 0.02 };
