// Panning and zooming a drawing within its frame.

const MARGIN = 24;
const [SMALLEST, LEGIBLE, READABLE, LARGEST] = [0.01, 0.6, 0.85, 2.5];

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  size = null; // The drawing's.
  isUsers = false; // Until they move it, it keeps the whole drawing in view.

  constructor(frame, drawing) {
    Object.assign(this, { frame, drawing });
    frame.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const { left, top } = frame.getBoundingClientRect();
        if (event.ctrlKey || event.metaKey)
          this.zoom(Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
        else this.#move(-event.deltaX, -event.deltaY);
      },
      { passive: false },
    );
    frame.addEventListener("pointerdown", () => (this.dragged = 0));
    frame.addEventListener("pointermove", (event) => {
      if (
        event.buttons === 1 &&
        (this.dragged += Math.hypot(event.movementX, event.movementY)) > 4
      ) {
        frame.setPointerCapture(event.pointerId); // So its end is no click on a resource.
        this.#move(event.movementX, event.movementY);
      }
    });
  }

  /** Show all of it, or its start if nothing could be seen at that size. */
  fit() {
    const { clientWidth: wide, clientHeight: high } = this.frame;
    if (!wide || !this.size) return;
    const whole = Math.min(
      1.1,
      (wide - 2 * MARGIN) / this.size.width,
      (high - 2 * MARGIN) / this.size.height,
    );
    this.scale = whole < SMALLEST ? READABLE : whole;
    this.#centre(0, this.size.height / 2);
    this.isUsers = false;
  }

  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const ratio = Math.min(LARGEST, Math.max(SMALLEST, this.scale * factor)) / this.scale;
    this.scale *= ratio;
    this.#move((x - this.x) * (1 - ratio), (y - this.y) * (1 - ratio));
  }

  /** Bring a box into view, large enough to read. */
  reveal({ x, y, width, height }) {
    const { clientWidth: wide, clientHeight: high } = this.frame;
    const [left, top] = [this.x + x * this.scale, this.y + y * this.scale];
    const isInside =
      left >= 0 &&
      top >= 0 &&
      left + width * this.scale <= wide &&
      top + height * this.scale <= high;
    if (!wide || (isInside && this.scale >= LEGIBLE)) return;
    this.scale = Math.max(this.scale, READABLE);
    this.#centre(x + width / 2, y + height / 2);
  }

  /** Put a point as near to the middle as can be without wasting the frame. */
  #centre(x, y) {
    const offset = (point, length, room) => {
      const spare = room - length * this.scale;
      return spare >= 2 * MARGIN
        ? spare / 2
        : Math.min(MARGIN, Math.max(spare - MARGIN, room / 2 - point * this.scale));
    };
    this.x = offset(x, this.size.width, this.frame.clientWidth);
    this.y = offset(y, this.size.height, this.frame.clientHeight);
    this.#move(0, 0);
  }

  #move(dx, dy) {
    [this.x, this.y, this.isUsers] = [this.x + dx, this.y + dy, true];
    this.#apply();
  }

  #apply() {
    this.drawing.setAttribute("transform", `translate(${this.x},${this.y}) scale(${this.scale})`);
    this.frame.classList.toggle("far", this.scale < 0.3);
  }
}
