// Runs when a photograph is chosen in the file input `this`, and hands it to Python through the
// hidden text box beside it. ipywidgets' own FileUpload cannot serve: Jupyter drops the connection
// on a message above 10 MiB, so a large photograph has to be made smaller here, in the browser.
(async (input) => {
  const MOST_BYTES = 7 * 2 ** 20; // a third more as base64
  const LONGEST_SIDE = 2400;

  async function smaller(file) {
    const picture = await createImageBitmap(file);
    const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
    const size = [picture.width, picture.height].map((side) => Math.ceil(side * scale));
    const canvas = new OffscreenCanvas(...size);
    const pen = canvas.getContext("2d");
    pen.imageSmoothingQuality = "high";
    pen.drawImage(picture, 0, 0, ...size);
    return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
  }

  async function encoded(file) {
    const blob = file.size > MOST_BYTES ? await smaller(file) : file;
    if (blob.size > MOST_BYTES) return null;
    const reader = new FileReader();
    reader.readAsDataURL(blob);
    await new Promise((done) => (reader.onloadend = done));
    return reader.result.split(",")[1] ?? "";
  }

  const file = input.files[0];
  if (!file) return;
  const control = input.closest(".fp-upload");
  control.querySelector("[role=status]").textContent = "Working…"; // until Python has drawn it
  const box = control.querySelector("textarea");
  box.value = JSON.stringify({ name: file.name, content: await encoded(file).catch(() => null) });
  box.dispatchEvent(new Event("change", { bubbles: true }));
  input.value = ""; // so that the same file can be chosen again
})(this);
