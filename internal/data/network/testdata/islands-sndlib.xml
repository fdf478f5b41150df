<?xml version="1.0" encoding="ISO-8859-1"?>
<network xmlns="http://sndlib.zib.de/network" version="1.0">
 <networkStructure>
  <nodes coordinatesType="geographical">
   <node id="Aros"><coordinates><x>10.2</x><y>56.15</y></coordinates></node>
   <node id="Brae"><coordinates><x>-1.35</x><y>60.39</y></coordinates></node>
   <node id="C&#246;ln"><coordinates><x>6.96</x><y>50.94</y></coordinates></node>
   <node id="Dale"/>
  </nodes>
  <links>
   <link id="L1">
    <source>Aros</source>
    <target>Brae</target>
    <preInstalledModule><capacity>2500.0</capacity><cost>0.0</cost></preInstalledModule>
    <additionalModules><addModule><capacity>40000.0</capacity><cost>9.0</cost></addModule></additionalModules>
   </link>
   <link id="L3">
    <source>Brae</source>
    <target>C&#246;ln</target>
    <additionalModules>
     <addModule><capacity>155.52</capacity><cost>1.0</cost></addModule>
     <addModule><capacity>622.08</capacity><cost>3.0</cost></addModule>
    </additionalModules>
   </link>
  </links>
 </networkStructure>
 <demands>
  <demand id="D1"><source>Aros</source><target>Dale</target><demandValue>12.0</demandValue></demand>
 </demands>
</network>
