# Four sites, one of them cut off.
Creator "by hand [for tests]"
graph [
  label "islands"
  node [ id "Aros" Longitude 10.2 Latitude 56.15 ]
  node
  [
    id "Brae"
    Longitude -1.35
    Latitude 60.39
    graphics [ x 12.0 y 40.0 fill "#FF0000" ]
  ]
  node [ id "C&#246;ln" Longitude 6.96 Latitude 50.94 ]
  node [ id "Dale" Country "None" ]
  edge [ source "Aros" target "Brae" id "e0" LinkLabel "1 Gbps" ]
  edge [ source "Brae" target "Aros" LinkSpeed "1.5" LinkSpeedUnits "G" LinkSpeedRaw 1500000000.0 ]
  edge [ source "Brae" target "C&ouml;ln" LinkLabel "OC12/STM4" ]
  edge [ source "Cöln" target "Cöln" ]
]
