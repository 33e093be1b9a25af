// Fetching rasters and painting them. Each address is fetched once and kept while it is in use.

const MOST_IMAGES = 160;
const MOST_TILES = 16;
const RETRY_MS = [300, 1500];
const images = new Map();
const arriving = new Set();

/** The image at `url` if it has arrived. Otherwise, if `onLoad` is given, fetch it and call that with the outcome. */
function imageAt(url, onLoad) {
  let entry = images.get(url);
  if (!entry && !onLoad) return null;
  if (!entry) {
    entry = { image: null, began: performance.now(), waiting: new Set() };
    const arrival = fetchImage(url)
      .then(withHalves)
      .then((image) => (entry.image = image))
      .catch(() => images.delete(url))
      .then(() => entry.waiting.forEach((notify) => notify(entry)))
      .finally(() => arriving.delete(arrival));
    arriving.add(arrival);
  }
  images.delete(url);
  images.set(url, entry);
  if (images.size > MOST_IMAGES) images.delete(images.keys().next().value);
  if (!entry.image && onLoad) entry.waiting.add(onLoad);
  return entry.image;
}

async function fetchImage(url, [pause, ...later] = RETRY_MS) {
  try {
    return await createImageBitmap(await (await fetch(url)).blob());
  } catch (error) {
    if (!pause) throw error;
    await new Promise((resolve) => setTimeout(resolve, pause));
    return fetchImage(url, later);
  }
}

/** Keeps ever smaller copies with the image: drawing the nearest is smooth, and quicker than good filtering. */
async function withHalves(image) {
  if (Math.min(image.width, image.height) < 200) return image;
  // At one half, bilinear is the mean of four pixels.
  const half = { resizeWidth: image.width >> 1, resizeHeight: image.height >> 1, resizeQuality: "low" };
  return Object.assign(image, { half: await withHalves(await createImageBitmap(image, half)) });
}

const nearestCopy = (image, width) => (image.half?.width >= width ? nearestCopy(image.half, width) : image);

const overlap = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];

/**
 * Paint a picture on a context that is set up for stage pixels, of which `seen` is in view.
 * Costly pixels are fetched only once the view has `settled`. Returns false while the picture is missing.
 */
function paintPicture(context, picture, seen, settled, onLoad) {
  const [x1, y1, x2, y2] = picture.rect;
  const [left, top, right, bottom] = overlap(overlap(picture.rect, picture.clip), seen);
  if (!(left < right && top < bottom)) return true;
  const [width, height] = picture.size;
  const toStage = picture.turned
    ? new DOMMatrix([0, (y2 - y1) / width, (x1 - x2) / height, 0, x2, y1])
    : new DOMMatrix([(x2 - x1) / width, 0, 0, (y2 - y1) / height, x1, y1]);
  const magnified = context.getTransform().a * Math.max(Math.hypot(toStage.a, toStage.b), Math.hypot(toStage.c, toStage.d));
  const wanted = !picture.detail || (settled && magnified > 0.8);
  const preview = imageAt(picture.url, wanted && onLoad);
  if (!preview) return picture.detail;

  context.save();
  context.beginPath();
  context.rect(left, top, right - left, bottom - top);
  context.clip();
  context.setTransform(context.getTransform().multiply(toStage));
  context.imageSmoothingEnabled = magnified < 2.5 * devicePixelRatio || preview.width < width;
  context.drawImage(nearestCopy(preview, magnified * width), 0, 0, width, height);
  if (picture.tile && (magnified * width) / preview.width > 1.2) {
    context.imageSmoothingEnabled = magnified < 2.5 * devicePixelRatio;
    const corners = [new DOMPoint(left, top), new DOMPoint(right, bottom)].map((p) => p.matrixTransform(toStage.inverse()));
    paintTiles(context, picture, corners, settled && onLoad);
  }
  context.restore();
  return true;
}

/** The true pixels between two corners, given in the raster's own coordinates. */
function paintTiles(context, { url, size, tile }, corners, onLoad) {
  const [columns, rows] = ["x", "y"].map((axis, n) =>
    corners.map((p) => Math.floor(Math.min(Math.max(p[axis], 0), size[n] - 1) / tile)).sort((a, b) => a - b),
  );
  if ((columns[1] - columns[0] + 1) * (rows[1] - rows[0] + 1) > MOST_TILES) return;
  for (let row = rows[0]; row <= rows[1]; row++) {
    for (let column = columns[0]; column <= columns[1]; column++) {
      const image = imageAt(`${url}/${column}/${row}`, onLoad);
      if (image) context.drawImage(image, column * tile, row * tile);
    }
  }
}
