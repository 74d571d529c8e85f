# Our classes. Each inherits whatever it does not state from its parent (`is`).
#
#   also      other names for it, from detectors and data sets (COCO, 3DSSG, NYU, ProcTHOR)
#   length    [least, most] for its longer horizontal side, in metres
#   height    [least, most], in metres
#   on        where it usually is, likeliest first: floor, surface, wall, ceiling
#   rests     the predicate for resting on something
#   hangs     the predicate for being held by a wall or a ceiling
#   holds     things are put on it (top), on it or into it (inside), or on a ledge below its top (seat)
#   flat      it may lie flush with a larger surface: level, or upright
#   backed    it has a raised back, and faces away from that
#   moves     it moves by itself, so it is kept out of the map
#   ranked    3DSSG compares its size and height with others of its class
#   parts     things found right under or inside it that belong to it
#   affords   what can be done with it; adds to the parent's
#   states    the states that it can be in
#   when      a thing named as the parent is this class instead if it `fits` these sizes, or
#             `carries` or `stands on` one of these classes
object: {also: [objects, thing, unknown], length: [0.02, 20], height: [0, 10], 'on': [surface, floor, wall], rests: standing on, hangs: hanging on}

structure: {is: object, 'on': [], hangs: attached to}
floor: {is: structure, also: [ground, shower floor], affords: [walking on, placing items on]}
wall: {is: structure, also: [shower wall], affords: [hanging items on]}
ceiling: {is: structure}

fixture: {is: object, 'on': [wall, floor], hangs: attached to}
door: {is: fixture, also: [doorway], 'on': [wall], hangs: hanging on, flat: upright, length: [0.5, 2.2], height: [1.5, 2.8], affords: [opening, closing], states: [open, closed]}
doorframe: {is: fixture, 'on': [wall, floor]}
window: {is: fixture, 'on': [wall], rests: supported by, holds: inside, flat: upright, affords: [opening, closing, looking through], states: [open, closed]}
windowsill: {is: fixture, 'on': [wall], holds: seat, affords: [placing items on]}
radiator: {is: fixture, also: [heater], 'on': [wall], hangs: connected to, affords: [heating], states: ['on', 'off']}
pipe: {is: fixture, also: [tube], 'on': [wall, ceiling]}
socket: {is: fixture, also: [light switch], 'on': [wall], flat: upright}
stair: {is: fixture, also: [stairs], 'on': [floor], affords: [climbing]}
fireplace: {is: fixture, 'on': [floor], holds: seat, affords: [heating]}
sink: {is: fixture, also: [basin, sink basin], 'on': [surface, wall], rests: build in, flat: level, length: [0.25, 1.3], height: [0, 1], affords: [washing in]}
toilet: {is: fixture, also: [bidet], 'on': [floor, wall], backed: true, length: [0.35, 0.9], height: [0.3, 1.1], affords: [sitting on, flushing]}
bathtub: {is: fixture, 'on': [floor], holds: top, affords: [bathing in]}
shower: {is: fixture, affords: [washing in]}
dispenser: {is: fixture, also: [toilet paper dispenser, hand dryer], 'on': [wall]}

furniture: {is: object, 'on': [floor], hangs: attached to}
seat: {is: furniture, holds: seat, affords: [sitting on]}
chair: {is: seat, backed: true, ranked: true, length: [0.3, 0.95], height: [0.55, 1.4], affords: [moving]}
armchair: {is: chair, also: [sofa chair, arm chair], length: [0.55, 1.25]}
dining chair: {is: chair}
office chair: {is: chair, also: [desk chair]}
rocking chair: {is: chair}
sofa: {is: seat, also: [couch], backed: true, length: [1.15, 4], height: [0.5, 1.25], affords: [lying on]}
bench: {is: seat, length: [0.8, 3], height: [0.3, 1.1]}
stool: {is: seat, also: [footstool], holds: top, length: [0.2, 0.7], height: [0.2, 1]}
ottoman: {is: stool, length: [0.3, 1.2]}
bed: {is: furniture, holds: seat, backed: true, length: [1.6, 2.6], height: [0.25, 2], affords: [sleeping in, lying on]}
table: {is: furniture, holds: top, ranked: true, length: [0.4, 6], height: [0.25, 1.2], affords: [placing items on]}
dining table: {is: table, also: [kitchen table], affords: [eating at]}
coffee table: {is: table, also: [couch table], height: [0.2, 0.6]}
side table: {is: table}
desk: {is: table, also: [computer desk], affords: [working at], when: {carries: [monitor, keyboard]}}
counter: {is: furniture, also: [kitchen counter, countertop, counter top, bar], 'on': [surface, floor], holds: top, affords: [placing items on]}
stand: {is: furniture, also: [tv stand], holds: inside, affords: [placing items on]}
storage: {is: furniture, 'on': [floor, wall], holds: inside, length: [0.3, 5], height: [0.2, 2.8], affords: [storing in, placing items on]}
cabinet: {is: storage, also: [cupboard, bath cabinet, showcase], ranked: true, affords: [opening, closing], states: [open, closed]}
kitchen cabinet: {is: cabinet}
wardrobe: {is: cabinet, also: [closet], ranked: false, height: [1.4, 2.8]}
commode: {is: cabinet, also: [dresser, chest of drawers, drawer], ranked: false}
nightstand: {is: cabinet, also: [bedside table, night stand], ranked: false, length: [0.25, 0.8], height: [0.25, 0.9]}
shelf: {is: storage, also: [shelves, shelving unit], ranked: true, height: [0, 2.8]}
bookshelf: {is: shelf, also: [bookcase], ranked: false}
rack: {is: shelf, also: [shoe rack, magazine rack], ranked: false}

appliance: {is: object, also: [kitchen appliance, machine], 'on': [surface, floor, wall], affords: [switching on], states: ['on', 'off']}
refrigerator: {is: appliance, also: [fridge], 'on': [floor], holds: top, flat: upright, length: [0.45, 1.3], height: [0.75, 2.2], affords: [cooling, opening], states: [open, closed]}
oven: {is: appliance, rests: build in, flat: upright, length: [0.4, 1.0], height: [0.3, 1.2], affords: [baking]}
stove: {is: appliance, also: [hob], rests: build in, holds: top, affords: [cooking]}
microwave: {is: appliance, holds: top, flat: upright, length: [0.3, 0.8], height: [0.18, 0.5], affords: [heating]}
toaster: {is: appliance, length: [0.15, 0.5], height: [0.1, 0.3]}
kettle: {is: appliance, affords: [boiling]}
coffee machine: {is: appliance}
washing machine: {is: appliance, also: [clothes dryer, drying machine], 'on': [floor, surface], holds: top, affords: [washing in]}
kitchen hood: {is: appliance, also: [extractor fan], 'on': [wall], hangs: attached to}
hair drier: {is: appliance, also: [hair dryer], length: [0.1, 0.35], height: [0, 0.35]}
lamp: {is: appliance, also: [floor lamp], 'on': [surface, floor, wall, ceiling], length: [0.08, 1.2], height: [0.1, 2.2], affords: [lighting]}
table lamp: {is: lamp, also: [desk lamp], 'on': [surface], height: [0.1, 0.9]}
light: {is: lamp, also: [ceiling light], 'on': [ceiling, wall]}

device: {is: object, also: [player], 'on': [surface, floor], affords: [switching on], states: ['on', 'off']}
tv: {is: device, also: [television, tvmonitor, screen], 'on': [surface, wall], flat: upright, length: [0.25, 2.2], height: [0.18, 1.4], affords: [watching]}
monitor: {is: tv, length: [0.25, 0.7], height: [0.18, 0.65], when: {fits: true, stands on: [desk]}}
laptop: {is: device, backed: true, length: [0.2, 0.55], height: [0, 0.35], affords: [typing on, carrying]}
pc: {is: device, also: [computer]}
printer: {is: device, holds: top, affords: [printing]}
keyboard: {is: device, flat: level, length: [0.22, 0.65], height: [0, 0.1], affords: [typing on]}
mouse: {is: device, flat: level, length: [0.04, 0.16], height: [0, 0.07]}
remote: {is: device, also: [remote control], rests: lying on, flat: level, length: [0.08, 0.3], height: [0, 0.07]}
telephone: {is: device, also: [cell phone, phone], flat: level, length: [0.06, 0.28], height: [0, 0.2], affords: [calling]}

decoration: {is: object, 'on': [surface, wall, floor], affords: [looking at]}
picture: {is: decoration, also: [painting, poster, frame], 'on': [wall, surface], flat: upright, ranked: true}
mirror: {is: decoration, 'on': [wall, surface], flat: upright}
clock: {is: decoration, also: [alarm clock], hangs: attached to, length: [0.08, 0.7], height: [0.06, 2.2]}
vase: {is: decoration, 'on': [surface, floor], length: [0.05, 0.6], height: [0.08, 1.1], affords: [holding flowers]}
plant: {is: decoration, also: [potted plant, pottedplant, house plant, houseplant, flower, flowers, grass], 'on': [surface, floor, wall], parts: [vase, bowl, pot, plant], length: [0.1, 2.4], height: [0.12, 3.2], affords: [watering]}

textile: {is: object, 'on': [surface, floor, wall], rests: lying on}
pillow: {is: textile, also: [cushion], ranked: true, length: [0.2, 1], height: [0.03, 0.8], affords: [leaning on]}
blanket: {is: textile, affords: [covering, folding]}
towel: {is: textile, also: [hand towel], affords: [drying, folding]}
clothes: {is: textile, also: [jacket, tie, cloth], affords: [wearing, folding]}
carpet: {is: textile, also: [rug, floor mat], 'on': [floor], flat: level, affords: [walking on]}
curtain: {is: textile, also: [curtains, shower curtain, blinds], 'on': [wall, ceiling], affords: [opening, closing], states: [open, closed]}

container: {is: object, affords: [storing in, carrying], states: [full, empty]}
box: {is: container, also: [crate, pack, organizer], holds: top, ranked: true, length: [0.05, 1.3], height: [0.02, 1.2]}
basket: {is: container, also: [laundry basket, laundry hamper]}
bucket: {is: container}
trash can: {is: container, also: [trashcan, bin, garbage bin, garbage can, recycle bin], 'on': [floor, surface], length: [0.15, 0.8], height: [0.2, 1.2], affords: [throwing away in]}
bag: {is: container, also: [handbag], rests: lying on, ranked: true, length: [0.15, 0.8], height: [0.06, 0.8]}
backpack: {is: bag, affords: [wearing]}
suitcase: {is: container, length: [0.3, 0.95], height: [0.12, 1.1]}
pot: {is: container, also: [pan], holds: inside}
jar: {is: container}
tableware: {is: container, 'on': [surface, floor]}
bottle: {is: tableware, also: [wine bottle], length: [0.03, 0.35], height: [0.05, 0.45], affords: [pouring from]}
cup: {is: tableware, also: [mug], length: [0.04, 0.18], height: [0.04, 0.22], affords: [drinking from]}
wine glass: {is: cup, height: [0.08, 0.28]}
bowl: {is: tableware, holds: inside, length: [0.08, 0.55], height: [0.02, 0.28], affords: [eating from]}
plate: {is: tableware, also: [fruit plate, soap dish], flat: level, affords: [eating from]}

item: {is: object, also: [clutter, garbage], rests: lying on, affords: [carrying]}
book: {is: item, also: [books, pile of books], flat: level, length: [0.1, 0.6], height: [0, 0.45], affords: [reading], states: [open, closed]}
papers: {is: item, also: [paper, pile of papers, folder, menu, newspaper, napkins], flat: level, affords: [reading]}
shoe: {is: item, also: [shoes], 'on': [floor, surface], rests: standing on, affords: [wearing]}
umbrella: {is: item, length: [0.05, 1.3], height: [0, 1.2]}
toilet paper: {is: item, also: [paper towel], rests: standing on}
toy: {is: item, length: [0.05, 1], height: [0.03, 1.1], affords: [playing with]}
stuffed animal: {is: toy, also: [teddy bear]}
ball: {is: toy, also: [sports ball], length: [0.04, 0.8]}
utensil: {is: item, flat: level, length: [0.08, 0.4], height: [0, 0.25]}
fork: {is: utensil, affords: [eating with]}
spoon: {is: utensil, affords: [eating with]}
knife: {is: utensil, affords: [cutting]}
scissors: {is: utensil, affords: [cutting]}
toothbrush: {is: utensil, affords: [brushing]}
food: {is: item, also: [bread, sandwich, pizza, donut, cake, hot dog, broccoli, carrot], length: [0.04, 0.45], height: [0, 0.25], affords: [eating]}
fruit: {is: food}
apple: {is: fruit, length: [0.04, 0.13]}
orange: {is: fruit, length: [0.04, 0.13]}
banana: {is: fruit, length: [0.08, 0.3]}
sports gear: {is: item, also: [frisbee, skis, snowboard, kite, baseball bat, baseball glove, skateboard, surfboard, tennis racket], length: [0.2, 2.2], height: [0, 2.2]}

vehicle: {is: object, also: [airplane, aeroplane, train, boat, bus, truck], 'on': [floor], length: [3, 80], height: [1.2, 12], affords: [riding]}
car: {is: vehicle, length: [2.4, 6.5], height: [1.1, 2.4]}
bicycle: {is: vehicle, length: [1, 2.1], height: [0.6, 1.3]}
motorcycle: {is: vehicle, also: [motorbike], length: [1.4, 2.6], height: [0.8, 1.6]}
street furniture: {is: object, also: [fire hydrant, parking meter, traffic light, stop sign, street sign], length: [0.3, 1.5], height: [0.6, 4]}

creature: {is: object, moves: true}
person: {is: creature, also: [people, human, pedestrian], length: [0.15, 2.2], height: [0.3, 2.3]}
animal: {is: creature, also: [bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe], length: [0.1, 3], height: [0.1, 3]}
