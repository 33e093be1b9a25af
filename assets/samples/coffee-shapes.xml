<?xml version="1.0" encoding="utf-8"?>
<!-- Model-labelled shapes for example:coffee, in CVAT's format. -->
<annotations>
  <version>1.1</version>
  <image id="0" name="coffee.jpg" width="600" height="400">
    <polygon label="cup" points="290,17;345,27;388,56;408,100;405,150;385,205;355,245;315,277;258,284;225,308;198,296;197,272;215,238;185,200;174,150;174,98;192,56;235,27"/>
    <polygon label="saucer" points="180,70;280,58;360,74;420,109;463,160;480,230;466,292;425,345;360,380;290,389;215,378;145,340;95,280;77,215;88,155;125,105"/>
    <box label="spoon" xtl="340" ytl="62" xbr="420" ybr="332" rotation="13"/>
    <skeleton label="rim">
      <points label="left" points="77,215" outside="0" occluded="0"/>
      <points label="far" points="280,58" outside="0" occluded="1"/>
      <points label="right" points="480,230" outside="0" occluded="0"/>
      <points label="near" points="290,389" outside="0" occluded="0"/>
    </skeleton>
    <polyline label="table edge" points="0,107;78,52;153,0"/>
    <points label="crumb" points="26,233"/>
  </image>
</annotations>
