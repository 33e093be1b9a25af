"""The classes of transformers with `do_convert_rgb` off by default. A benchmark checks the list."""

_STEMS = """
Beit BridgeTower CHMv2 ConditionalDetr ConvNext DeepseekVL DeformableDetr DeiT DepthPro Detr DINOv3ViT Donut
DPT EfficientNet Eomt Flava GLPN GroundingDino Janus LayoutLMv2 LayoutLMv3 Levit Lfm2Vl Mask2Former MaskFormer
MobileNetV1 MobileNetV2 MobileViT PoolFormer PPChart2Table PPDocLayoutV2 PPDocLayoutV3 PPDocLayoutV4 PPLCNet
PPOCRV5ServerDet PromptDepthAnything Pvt RfDetr RTDetr Sapiens2 Segformer Siglip2 SuperPoint Swin2SR
Tvp UVDoc VideoMAE Vilt ViT Vivit Yolos ZoeDepth
"""
UNCONVERTING = frozenset(_STEMS.split())
