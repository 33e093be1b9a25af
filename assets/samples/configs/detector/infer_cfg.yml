arch: RCNN
Preprocess:
- type: Resize
  target_size: [512, 864]
  keep_ratio: true
  interp: 1
- type: NormalizeImage
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
- type: Permute
- type: PadStride
  stride: 32
