UNCONVERTING = frozenset(["ViT", "Detr", "RTDetr", "ConvNext", "Donut", "Siglip2"])
