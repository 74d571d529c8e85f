# Where everyday things are kept. Model-written. A thing follows the entry of its narrowest class.
#
#   things  the classes that it covers
#   to      where they are put away, the best first
#   or      where they go from a floor or a seat, if the map has none of those
#   fine    where else they may stay
#   sure    how sure its name must be, where that is more than 0.6 because a mistake would be costly
dishes:
  things: [cup, glass, bowl, plate, jug, teapot, fork, spoon, knife, spatula, chopsticks, pan, cooking pot]
  to: [sink, counter, kitchen island, dishwasher]
  or: [dining table, table]
  fine: [storage furniture, stove, tray]
rubbish:
  things: [can, paper cup, plastic bag, napkin, trash bag, rubbish, trash, garbage, litter, wrapper, crumpled paper, banana peel]
  to: [trash can]
  fine: [storage furniture, refrigerator]
  sure: 0.75
food:
  things: [food]
  to: [counter, kitchen island]
  or: [dining table, table]
  fine: [table, storage furniture, refrigerator, container]
clothes:
  things: [clothes, textile]
  to: [laundry basket, basket, wardrobe, dresser]
  fine: [storage furniture, coat rack, clothes rack, drying rack, washing machine]
coats and hats:
  things: [jacket, hat, scarf, gloves]
  to: [wardrobe, dresser]
  fine: [storage furniture, coat rack, clothes rack]
towels:
  things: [towel]
  to: [laundry basket, basket, bathroom cabinet, wardrobe, dresser]
  fine: [storage furniture, towel rack, drying rack, radiator, bathtub, sink, counter]
table linen:
  things: [cloth, tablecloth, placemat, oven mitt]
  or: [counter, table]
  fine: [storage furniture, sink]
pillows:
  things: [pillow]
  to: [sofa, bed, armchair]
  fine: [seat, storage furniture, container]
blankets:
  things: [blanket]
  to: [bed, sofa, armchair]
  fine: [bench, ottoman, pet bed, storage furniture, container]
shoes:
  things: [shoe, boots, slippers]
  to: [shoe rack]
  fine: [floor, carpet, storage furniture]
  or: [floor]
bags:
  things: [backpack, duffel bag, briefcase]
  to: [wardrobe, locker]
  or: [floor]
  fine: [storage furniture, coat rack, desk, carpet]
boxes and other bags:
  things: [box, bag, suitcase]
  fine: [floor, carpet, furniture, container]
books:
  things: [book, magazine, notebook, binder]
  to: [bookshelf, magazine rack, shelf]
  or: [desk, coffee table, table, nightstand]
  fine: [table, nightstand, storage furniture, box]
papers:
  things: [paper, newspaper, envelope, folder, clipboard]
  to: [desk]
  or: [table, shelf]
  fine: [table, counter, nightstand, storage furniture, printer, container]
stationery:
  things: [pen, pencil, marker, eraser, ruler, stapler]
  to: [pen holder, organizer]
  or: [desk, table]
  fine: [storage furniture]
tools:
  things: [tool]
  to: [toolbox, workbench]
  or: [shelf, table]
  fine: [table, counter, storage furniture, container, sink]
toys:
  things: [toy, ball]
  to: [storage box, chest, crate, basket, shelf]
  fine: [storage furniture, box]
soft toys:
  things: [stuffed animal, doll]
  to: [bed, storage box, chest, shelf, sofa]
  or: [desk, table]
  fine: [storage furniture, container, nightstand, seat, table]
remote controls:
  things: [remote, game controller]
  to: [tv stand, coffee table]
  or: [side table, table]
  fine: [table, nightstand, storage furniture]
