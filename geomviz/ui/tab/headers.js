// The beginning of a JPEG or PNG, which has its size and orientation. An audit reads no more than that.

/** Where the pixels begin: Infinity if further on, and null in a file of another kind. */
function headerEnd(bytes) {
  const size = bytes.byteLength;
  if (size > 8 && bytes.getUint16(0) === 0xffd8) {
    for (let at = 2; at + 4 <= size; ) {
      const marker = bytes.getUint16(at);
      if (marker < 0xffc0 || marker === 0xffff) return null;
      at += 2 + bytes.getUint16(at + 2);
      if (marker === 0xffda) return at;
    }
    return Infinity;
  }
  if (size > 8 && bytes.getUint32(0) === 0x89504e47) {
    for (let at = 8; at + 8 <= size; at += 12 + bytes.getUint32(at)) {
      if (bytes.getUint32(at + 4) === 0x49444154) return at + 8;
    }
    return Infinity;
  }
  return null;
}

async function headerOf(file) {
  for (let size = 4096; size < 8 * file.size; size *= 8) {
    const start = await file.slice(0, size).arrayBuffer();
    const end = headerEnd(new DataView(start));
    if (end === null) break;
    if (end <= start.byteLength) return start.slice(0, end);
  }
  return file;
}
