export interface Canvas {
  /** The two last are in CSS pixels. */
  paint(rgba: Uint8Array, width: number, shownWidth: number, shownHeight: number): void;
  destroy(): void;
}

/** A row and a column of the canvas, or nothing once the pointer has left it. */
type OnPixel = (pixel: Uint32Array) => void;

export function createCanvas(parent: HTMLElement, label: string, onRoom: (width: number) => void, onPoint: OnPixel, onClick: OnPixel): Canvas {
  const canvas = parent.appendChild(Object.assign(document.createElement("canvas"), { role: "img", ariaLabel: label }));
  const pixel = ({ offsetX, offsetY }: MouseEvent): Uint32Array =>
    Uint32Array.of((Math.max(0, offsetY) * canvas.height) / canvas.clientHeight, (Math.max(0, offsetX) * canvas.width) / canvas.clientWidth);
  canvas.addEventListener("mousemove", (event) => onPoint(pixel(event)));
  canvas.addEventListener("mouseleave", () => onPoint(Uint32Array.of()));
  canvas.addEventListener("click", (event) => onClick(pixel(event)));
  // Painting changes the height that is observed, so it waits for the next frame.
  let pending = 0;
  const resizing = new ResizeObserver(() => {
    cancelAnimationFrame(pending);
    pending = requestAnimationFrame(() => onRoom(parent.clientWidth));
  });
  resizing.observe(parent);
  onRoom(parent.clientWidth);
  return {
    paint: (rgba, width, shownWidth, shownHeight) => {
      const image = new ImageData(new Uint8ClampedArray(rgba), width);
      Object.assign(canvas, { width, height: image.height });
      Object.assign(canvas.style, { width: `${shownWidth}px`, height: `${shownHeight}px` });
      canvas.getContext("2d")?.putImageData(image, 0, 0);
    },
    destroy: () => {
      resizing.disconnect();
      cancelAnimationFrame(pending);
      canvas.remove();
    },
  };
}
