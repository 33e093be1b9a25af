// An ONNX file with only the fields that the server reads, so that its weights never leave the disk.

/** By field number: the IR version, the metadata, and of the graph its inputs and the names of its weights. */
const ONNX_KEPT = { 1: true, 7: { 5: { 8: true }, 11: true }, 14: true };

function varintBytes(value) {
  const bytes = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push((value % 128) + 128);
  return new Uint8Array([...bytes, value]);
}

/** Of a file that is not whole, only the beginning, for the server to say what is wrong. */
async function withoutWeights(file) {
  let [start, bytes, at] = [0, new Uint8Array(), 0];
  const read = async (length) => {
    if (at + length > start + bytes.length) {
      [start, bytes] = [at, new Uint8Array(await file.slice(at, at + Math.max(length, 2 ** 16)).arrayBuffer())];
    }
    return bytes.slice(at - start, (at += length) - start);
  };
  const varint = async () => {
    for (let value = 0, unit = 1; at < file.size && unit < 2 ** 70; unit *= 128) {
      const [byte] = await read(1);
      value += (byte % 128) * unit;
      if (byte < 128) return value;
    }
    throw new RangeError();
  };
  const message = async (end, kept) => {
    const parts = [];
    while (at < end) {
      const tag = await varint();
      const [wanted, wire] = [kept[Math.floor(tag / 8)], tag % 8];
      const value = wire === 0 || wire === 2 ? await varint() : 0;
      const past = at + { 0: 0, 1: 8, 2: value, 5: 4 }[wire];
      if (tag < 8 || !(past <= end)) throw new RangeError();
      if (wanted && wire === 0) parts.push(varintBytes(tag), varintBytes(value));
      if (wanted && wire === 2) {
        const inner = wanted === true ? [await read(value)] : await message(past, wanted);
        parts.push(varintBytes(tag), varintBytes(inner.reduce((sum, part) => sum + part.length, 0)));
        for (const part of inner) parts.push(part);
      }
      at = past;
    }
    return parts;
  };
  return message(file.size, ONNX_KEPT).then((parts) => new Blob(parts), () => file.slice(0, 64));
}
